default/DaemonSet/whole: node
default/DaemonSet/defaults: workload
default/DaemonSet/percent: workload
default/DaemonSet/surge: workload
default/DaemonSet/on-delete: workload
