default/ReplicaSet/ranked: name
default/Deployment/crowded: node
