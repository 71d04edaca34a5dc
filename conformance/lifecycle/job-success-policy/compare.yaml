default/Job/leader: index
default/Job/enough: index
default/Job/all: index
