default/Job/deadline: node
default/Job/loops: node
default/Job/pair: node
default/Job/pair-fails: node
default/Job/suspended: node
