"""A verdict on any stdio MCP bridge: a real process, in real time, judged from outside.

    agent --MCP--> server_under_test <--WebSocket-- faulty_plugin
      `---------------- the history -----------------'

`scenes` has the script and `checks` the table. Nothing here knows this bridge's wording, journal or
extra tools. `client` also drives the servers of the tests and the soak.
"""
