pulsar: {release: pulsar}
