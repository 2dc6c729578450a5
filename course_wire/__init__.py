"""All that lies between the Agents SDK and a model: settings, secrets, the transport, providers, scripts, cassettes."""
