apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: awsclusters.multicloud.cluster.gke.io
spec:
  group: multicloud.cluster.gke.io
  scope: Namespaced
  names:
    kind: AWSCluster
    listKind: AWSClusterList
    plural: awsclusters
    singular: awscluster
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: It is stored, and nothing acts on it.
          type: object
          x-kubernetes-preserve-unknown-fields: true
