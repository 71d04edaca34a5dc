default/Deployment/plain: workload
default/Deployment/checked: workload
exempt/Deployment/checked: workload
default/Deployment/lenient: workload
