"""The Helm engine: charts, values, the helm program and what it stores."""
