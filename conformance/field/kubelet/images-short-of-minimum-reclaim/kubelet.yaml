apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
volumeStatsAggPeriod: 10s
# Only a shortage removes images, and the unused one is old enough for that.
imageGCHighThresholdPercent: 100
imageMinimumGCAge: 1s
evictionMinimumReclaim: {imagefs.available: 100Mi}
