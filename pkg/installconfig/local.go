package installconfig

// Local is the platform whose machines are containers on this host.
type Local struct{}

func (*Local) traits() platformTraits {
	// The first nine addresses and the broadcast address are the platform's own.
	return platformTraits{reservedAddresses: 10, ownsNetwork: true}
}

func (*Local) complete(*report, *Config, Defaults) {}

func (l *Local) redacted() Platform {
	return Platform{Local: l}
}
