// Starts the HTTP proxy of Anthropic's sandbox runtime on a socket that listens inside the sandbox.
// Arguments: the runtime's folder, the socket's descriptor, the file for refused hosts, and the allowed domains.
import { appendFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [runtime, descriptor, refused, ...domains] = process.argv.slice(2);
const part = (name) => import(pathToFileURL(`${runtime}/dist/sandbox/${name}.js`));
const { createHttpProxyServer } = await part("http-proxy");
const { matchesDomainPatternWithPort } = await part("domain-pattern");
const { canonicalizeHost, isValidHost, resolveParentProxy } = await part("parent-proxy");
const { createResolvedAddressGuard } = await part("resolved-address-guard");

const allowedDomains = domains.flatMap((domain) => [domain, `*.${domain}`]);

function filter(port, host) {
  if (!isValidHost(host)) return false;
  const name = canonicalizeHost(host) ?? host;
  if (allowedDomains.some((pattern) => matchesDomainPatternWithPort(name, port, pattern))) return true;
  appendFileSync(refused, `${name}\n`);
  return false;
}

// An allowed name that resolves to this machine, or to a cloud's metadata service, is refused as well.
const { lookupFor } = createResolvedAddressGuard({ allowedDomains });
const proxy = createHttpProxyServer({ filter, lookupFor, parentProxy: resolveParentProxy() });
if (descriptor) proxy.listen({ fd: Number(descriptor) });
process.on("uncaughtException", (error) => console.error(`The sandbox's proxy: ${error.message}`));
process.stdin.on("end", () => process.exit()).resume();
