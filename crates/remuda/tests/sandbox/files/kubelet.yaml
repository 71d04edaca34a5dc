shutdownGracePeriod: 30s
conditionRules:
  - {condition: KernelDeadlock, for: 1m, taint: "example.com/sick:NoSchedule", drain: true}
