apiVersion: example.com/v1
kind: Widget
metadata: {name: one}
spec: {size: 2, parts: [{name: bolt, count: 4}]}
