default/Job/eager: node
default/Job/patient: node
