default/late: node
default/not-shortened: node
default/restarted: node
