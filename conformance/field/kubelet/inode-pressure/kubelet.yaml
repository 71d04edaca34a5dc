apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
volumeStatsAggPeriod: 10s
evictionHard: {nodefs.inodesFree: 70%}
