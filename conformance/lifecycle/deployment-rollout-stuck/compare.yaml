default/Deployment/defaults: workload
default/Deployment/counts: workload
default/Deployment/surge-only: workload
default/Deployment/both-zero: workload
default/Deployment/freed: workload
