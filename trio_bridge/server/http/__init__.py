"""MCP over HTTP, for many clients in one process.

    serve_http                  under the root nursery, in place of the stdio session
    |- connections              an exception boundary and hypercorn's protocol for each
    |    `- request             the guard, the body, then the route
    |         `- calls          of a modern request or an SSE stream: they end with it
    `- sessions                 of legacy clients of /mcp, which outlive their connections
         `- calls

`listening` and `guard` import nothing heavy, so that a mistake on the command line shows at once.
"""
