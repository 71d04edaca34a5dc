default/StatefulSet/db: workload
default/StatefulSet/forced: workload
default/Deployment/web: workload
default/Job/report: workload
default/DaemonSet/agent: workload
