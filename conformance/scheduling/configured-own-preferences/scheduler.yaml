apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
profiles:
  - schedulerName: default-scheduler
    plugins:
      score:
        disabled: [{name: "*"}]
        enabled: [{name: InterPodAffinity, weight: 5}, {name: PodTopologySpread}, {name: NodeResourcesFit}]
    pluginConfig:
      - name: InterPodAffinity
        args: {hardPodAffinityWeight: 0, ignorePreferredTermsOfExistingPods: true}
      - name: PodTopologySpread
        args: {defaultingType: List}
