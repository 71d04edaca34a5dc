# The built-in profiles, in the form of the setting `workloads`. The first that matches a workload is used.

# The cluster's own services.
cluster-dns:
  match: {namespace: kube-system, selector: ["k8s-app in (kube-dns,coredns)", app.kubernetes.io/name=coredns]}
  provides: dns
openshift-dns: {match: {namespace: openshift-dns, name: ds/dns-default}, provides: dns}
csi-controller:
  match:
    program:
      - csi-attacher
      - csi-provisioner
      - external-attacher
      - external-provisioner
      - ose-csi-external-attacher
      - ose-csi-external-provisioner
    kind: [Deployment, StatefulSet, ReplicaSet]
  provides: storage
cluster-autoscaler:
  match: {program: [cluster-autoscaler, cluster-autoscaler-amd64, cluster-autoscaler-arm64]}
  provides: autoscaler
karpenter:
  match: {program: controller, image: ["*/karpenter/controller:*", "*/karpenter/*/controller:*"]}
  provides: autoscaler

# All that an Ingress or a Gateway routes goes through these.
ingress-nginx: {match: {program: [controller, controller-chroot], image: "*ingress-nginx/*"}, facesOutward: true}
ingress-controller:
  match:
    program:
      [apisix, emissary, haproxy-ingress, kong, kong-gateway, kubernetes-ingress, nginx-ingress, nginx-ingress-controller,
       nginx-plus-ingress, traefik]
  facesOutward: true
gateway:
  match: {selector: [gateway.networking.k8s.io/gateway-name, gateway.envoyproxy.io/owning-gateway-name, istio=ingressgateway]}
  facesOutward: true

# It holds spare room, and is there to be preempted.
placeholder: {match: {program: [pause, pause-amd64, pause-arm64], maxPriority: -1}, ignore: true}

# These serve only with a majority of their members.
etcd: {match: {program: [etcd], stateful: true}, minServing: majority, store: true}
zookeeper: {match: {program: [zookeeper, cp-zookeeper, clickhouse-keeper], stateful: true}, minServing: majority, store: true}
strimzi-quorum:
  match: {kind: StrimziPodSet, selector: [strimzi.io/controller-role=true, strimzi.io/component-type=zookeeper, app.kubernetes.io/name=zookeeper]}
  minServing: majority
  store: true
kafka-controller:
  match: {program: [kafka, cp-kafka, cp-server], name: ["*controller*", "*kraft*"], stateful: true}
  minServing: majority
  store: true
consul: {match: {program: [consul, consul-enterprise, nomad], stateful: true}, minServing: majority, store: true}
# With another storage backend it has no claim, and one pod serves.
vault-raft: {match: {program: [vault, vault-enterprise, openbao], stateful: true, claims: true}, minServing: majority, store: true}
cockroachdb: {match: {program: [cockroach, cockroachdb], stateful: true}, minServing: majority, store: true}
rabbitmq: {match: {program: [rabbitmq], stateful: true, minReplicas: 3}, minServing: majority, store: true}
# Two members have an arbiter, which is a workload of its own.
mongodb:
  match: {program: [mongo, mongodb, mongodb-community-server, percona-server-mongodb], stateful: true, minReplicas: 3}
  minServing: majority
  store: true
galera: {match: {program: [mariadb-galera, percona-xtradb-cluster], stateful: true}, minServing: majority, store: true}
elasticsearch-master:
  match: {program: [elasticsearch, opensearch], name: ["*master*", "*manager*"], stateful: true}
  minServing: majority
  store: true
yugabyte-master: {match: {program: [yugabyte], name: "*master*", stateful: true}, minServing: majority, store: true}
raft:
  match: {program: [pd, redpanda, rqlite, typesense], stateful: true}
  minServing: majority
  store: true
# The size of its erasure set is fixed when it is made.
minio: {match: {program: [minio], stateful: true}, minServing: majority, store: true, replicates: false}

# These keep data, and a second pod is a second, unrelated server.
store:
  match:
    program:
      [cassandra, clickhouse, clickhouse-server, cockroach, consul, couchdb, cp-kafka, elasticsearch, etcd, influxdb, kafka,
       keydb, mariadb, minio, mongo, mongodb, mssql-server, mysql, mysql-server, neo4j, opensearch, percona-server, postgis,
       postgres, postgresql, prometheus, qdrant, rabbitmq, redis, redis-stack, redis-stack-server, scylla, solr, timescaledb,
       valkey, vault, victoria-metrics, zookeeper]
  store: true
operated-store: {match: {kind: [Cluster, StrimziPodSet], selector: [cnpg.io/cluster, strimzi.io/cluster]}, store: true, replicates: true}

# These have no leader election, or keep their state in one pod.
singleton:
  match:
    program:
      [external-dns, grafana, jenkins, kube-state-metrics, nexus3, prometheus-operator, sealed-secrets-controller, sonarqube,
       source-controller, velero]
  singleton: true
