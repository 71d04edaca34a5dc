apiVersion: v2
name: remuda
description: Remuda's controllers, which schedule, drain and replace, and its node agent, which finds the faults
type: application
version: 0.2.0
appVersion: 0.2.0
# The definition of AWSNodePool validates with CEL, and the budget has an unhealthyPodEvictionPolicy.
kubeVersion: ">=1.27.0-0"
keywords: [autoscaler, scheduler, node-problem-detector, drain]
