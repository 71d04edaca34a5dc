default/Job/no-retries: node
default/Job/retries: node
