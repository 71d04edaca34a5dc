apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: awsnodepools.multicloud.cluster.gke.io
spec:
  group: multicloud.cluster.gke.io
  scope: Namespaced
  names:
    kind: AWSNodePool
    listKind: AWSNodePoolList
    plural: awsnodepools
    singular: awsnodepool
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Cluster, type: string, jsonPath: .spec.clusterName}
        - {name: State, type: string, jsonPath: .status.state}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
        - {name: Version, type: string, jsonPath: .spec.version}
        - {name: Min, type: integer, jsonPath: .spec.minNodeCount, priority: 1}
        - {name: Max, type: integer, jsonPath: .spec.maxNodeCount, priority: 1}
        - {name: Target, type: integer, jsonPath: .status.targetNodeCount, priority: 1}
        - {name: Reason, type: string, jsonPath: .status.reason, priority: 1}
      schema:
        openAPIV3Schema:
          description: A group of like nodes, which Remuda's autoscaler grows and shrinks.
          type: object
          required: [spec]
          # A pool that is in Error for such an edit must be able to take it back.
          x-kubernetes-validations:
            - rule: >-
                has(oldSelf.status) && has(oldSelf.status.state) && oldSelf.status.state == 'Error'
                || (has(self.spec.labels) && has(oldSelf.spec.labels) ? self.spec.labels == oldSelf.spec.labels
                : (!has(self.spec.labels) || size(self.spec.labels) == 0)
                && (!has(oldSelf.spec.labels) || size(oldSelf.spec.labels) == 0))
              message: labels cannot be changed, since the pool's nodes would not follow; make a new pool
              fieldPath: .spec.labels
            - rule: >-
                has(oldSelf.status) && has(oldSelf.status.state) && oldSelf.status.state == 'Error'
                || (has(self.spec.taints) && has(oldSelf.spec.taints) ? self.spec.taints == oldSelf.spec.taints
                : (!has(self.spec.taints) || size(self.spec.taints) == 0)
                && (!has(oldSelf.spec.taints) || size(oldSelf.spec.taints) == 0))
              message: taints cannot be changed, since the pool's nodes would not follow; make a new pool
              fieldPath: .spec.taints
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata:
              type: object
              properties:
                name: {type: string, maxLength: 63}
            spec:
              type: object
              required: [minNodeCount, maxNodeCount, instanceType]
              x-kubernetes-validations:
                - rule: self.minNodeCount <= self.maxNodeCount
                  message: minNodeCount must not be above maxNodeCount
                - rule: >-
                    has(self.clusterName) == has(oldSelf.clusterName)
                    && (!has(self.clusterName) || self.clusterName == oldSelf.clusterName)
                  message: clusterName cannot be changed, since the pool's machines are tagged with it
              properties:
                clusterName: {type: string, description: The cluster that its nodes join.}
                version: {type: string, description: The Kubernetes version of its nodes.}
                region: {type: string}
                subnetID: {type: string}
                minNodeCount: {type: integer, minimum: 0, maximum: 20000}
                maxNodeCount:
                  description: If it equals minNodeCount, the pool has a fixed size.
                  type: integer
                  minimum: 0
                  maximum: 20000
                instanceType: {type: string, minLength: 1}
                maxPodsPerNode: {type: integer, minimum: 1, maximum: 100000}
                keyName: {type: string}
                iamInstanceProfile: {type: string}
                proxySecretName: {type: string}
                securityGroupIDs:
                  type: array
                  items: {type: string}
                rootVolume:
                  type: object
                  properties:
                    sizeGiB: {type: integer, minimum: 1, maximum: 65536}
                    volumeType: {type: string}
                    iops: {type: integer, minimum: 0, maximum: 2147483647}
                    kmsKeyARN: {type: string}
                labels:
                  description: The labels of its nodes.
                  type: object
                  maxProperties: 10000
                  x-kubernetes-validations:
                    - rule: >-
                        self.all(key, key.indexOf('/') <= 253
                        && key.matches('^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'))
                      message: a key must be a label's name, such as tier or example.com/tier
                  additionalProperties:
                    type: string
                    maxLength: 63
                    pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$'
                tags:
                  description: The tags of its instances.
                  type: object
                  x-kubernetes-validations:
                    - rule: self.all(key, size(key) > 0 && size(key) <= 127 && !key.startsWith('aws:'))
                      message: a key must have 1 to 127 characters, and must not start with "aws:"
                  additionalProperties: {type: string, maxLength: 256}
                taints:
                  type: array
                  items:
                    type: object
                    required: [key, effect]
                    properties:
                      key:
                        type: string
                        pattern: '^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$'
                        allOf: [{pattern: '^[^/]{1,253}(/|$)'}]
                      value:
                        type: string
                        maxLength: 63
                        pattern: '^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$'
                      effect:
                        description: NoSchedule, PreferNoSchedule or NoExecute, in any case.
                        type: string
                        pattern: '^(?i)(no_?schedule|prefer_?no_?schedule|no_?execute)$'
            status:
              description: Only the autoscaler writes it.
              type: object
              properties:
                state: {type: string, enum: [Resizing, Provisioned, Error]}
                reason: {type: string, description: Why the state is Error.}
                targetNodeCount: {type: integer, description: How many machines it should have.}
                intent:
                  description: What a restarted autoscaler needs to carry on. Its form is internal.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
