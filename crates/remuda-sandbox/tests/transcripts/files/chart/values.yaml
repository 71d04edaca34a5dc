greeting: hello
extra: false
