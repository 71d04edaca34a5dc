default/Deployment/waits: workload
default/Deployment/unfit: workload
