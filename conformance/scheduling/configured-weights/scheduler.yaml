apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - schedulerName: default-scheduler
    plugins:
      multiPoint:
        enabled: [{name: TaintToleration, weight: 9}, {name: NodeAffinity}, {name: PodTopologySpread, weight: 4}]
        disabled: [{name: ImageLocality}]
      score:
        enabled: [{name: PodTopologySpread, weight: 100}, {name: NodeResourcesBalancedAllocation, weight: 6}]
    pluginConfig:
      - name: InterPodAffinity
        args: {hardPodAffinityWeight: 40}
      - name: NodeResourcesFit
        args:
          scoringStrategy:
            type: LeastAllocated
            resources: [{name: cpu, weight: 1}, {name: memory, weight: 4}]
