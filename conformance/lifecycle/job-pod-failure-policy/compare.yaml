default/Job/ignores: node
default/Job/gives-up: node
