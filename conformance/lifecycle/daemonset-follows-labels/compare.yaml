default/DaemonSet/proxy: node
default/Deployment/web: node
