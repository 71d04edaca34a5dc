apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - schedulerName: default-scheduler
    pluginConfig:
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: MostAllocated
            resources: [{name: cpu, weight: 3}, {name: memory}, {name: nvidia.com/gpu, weight: 5}, {name: ephemeral-storage, weight: 2}]
      - name: NodeResourcesBalancedAllocation
        args:
          resources: [{name: cpu, weight: 1}, {name: memory, weight: 1}, {name: nvidia.com/gpu, weight: 1}, {name: ephemeral-storage, weight: 1}]
