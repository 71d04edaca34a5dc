default/Job/alone: workload
default/Job/pair: workload
default/Job/four: workload
default/Job/index: workload
