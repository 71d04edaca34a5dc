default/Deployment/idle: workload
default/Deployment/busy: workload
default/Deployment/urgent: workload
limited/Deployment/capped: workload
limited/Deployment/unstated: workload
