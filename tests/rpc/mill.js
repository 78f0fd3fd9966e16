// The Mill service on Node, as servers.py has it on grpcio. It prints its port.
const grpc = require("@grpc/grpc-js");
const loader = require("@grpc/proto-loader");
const { ReflectionService } = require("@grpc/reflection");

const definition = loader.loadSync(["farm/mill.proto", ...process.argv.slice(3)], {
  includeDirs: [`${__dirname}/protos`, ...(process.env.MORE_PROTOS ? [process.env.MORE_PROTOS] : [])],
  keepCase: process.argv[2] === "keep-case",
  longs: String,
});
const server = new grpc.Server();
server.addService(grpc.loadPackageDefinition(definition).farm.Mill.service, {
  Echo: (call, reply) => reply(null, call.request),
  Split(call) {
    for (let count = 1; count <= (call.request.count ?? 0); count++) call.write({ count });
    if (call.request.label === "jam") call.emit("error", { code: 10, details: "jammed" });
    else call.end();
  },
  Sum(call, reply) {
    let count = 0;
    call.on("data", (load) => (count += load.count ?? 0));
    call.on("end", () => reply(null, { count }));
  },
  Chat(call) {
    call.on("data", (load) => call.write({ count: 2 * (load.count ?? 0) }));
    call.on("end", () => call.end());
  },
  Fail(call, reply) {
    const metadata = new grpc.Metadata();
    if (call.request.seal) metadata.set("grpc-status-details-bin", call.request.seal);
    reply({ code: call.request.count, details: call.request.label, metadata });
  },
});
new ReflectionService(definition).addToServer(server);
server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
  if (error) throw error;
  console.log(port);
});
process.stdin.on("end", () => process.exit()).resume();
