// A mock of the service: it knows one password, and gives out one token.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const server = createServer(async (request, response) => {
  const body = await text(request);
  console.log(request.method, request.url);
  if (request.url === "/login" && body === "correct horse") {
    response.end("token-1");
  } else if (request.url === "/me" && request.headers.authorization === "token-1") {
    response.end("Ada");
  } else {
    response.writeHead(401).end();
  }
});
server.listen(Number(process.argv[2]), "127.0.0.1");
