default/Deployment/web: workload
