default/gated: name
default/Deployment/filler: workload
default/Deployment/held: workload
