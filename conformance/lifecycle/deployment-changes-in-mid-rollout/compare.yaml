default/Deployment/paced: workload
default/Deployment/paused: workload
default/Deployment/rolled-back: workload
default/Deployment/rolled-over: workload
default/Deployment/scaled: workload
