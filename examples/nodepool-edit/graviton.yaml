apiVersion: karpenter.sh/v1
kind: NodePool
metadata: {name: default}
spec:
  limits: {cpu: "32"}
  disruption:
    consolidateAfter: 1m
    budgets: [{nodes: "1"}]
  template:
    spec:
      nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
      requirements:
        - {key: karpenter.k8s.aws/instance-family, operator: In, values: [m6g]}
        - {key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}
