default/ReplicationController/web: workload
