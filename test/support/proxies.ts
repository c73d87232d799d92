import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { onTestFinished } from 'vitest';
import { issueCertificate, type KeyPair } from '../../scripts/cluster/certificates.ts';
import { basic, serve } from './sources.ts';

/** A root, an intermediate, a server's chain below them, and a CA that has signed none of them. */
export async function certificateChain(hosts: string[]) {
  const root = await issueCertificate({ hosts: [], commonName: 'root', isCa: true });
  const middle = await issueCertificate({ hosts: [], commonName: 'middle', isCa: true, signer: root });
  const leaf = await issueCertificate({ hosts, commonName: 'server', signer: middle });
  const stranger = await issueCertificate({ hosts: [], commonName: 'middle', isCa: true });
  const files = { 'root.pem': root.cert, 'middle.pem': middle.cert, 'leaf.pem': leaf.cert, 'other.pem': stranger.cert };
  return { root, files, server: { key: leaf.key, cert: `${leaf.cert}\n${middle.cert}` } };
}

function join(client: Duplex, port: number) {
  const upstream = connect(port, '127.0.0.1').on('error', () => client.destroy());
  client.pipe(upstream).pipe(client);
  client.on('close', () => upstream.destroy());
}

type Rules = { tls?: KeyPair; login?: [string, string]; refusesTunnels?: number; forwards?: boolean };

/** Takes every name to one port on loopback, so that no name is ever looked up. `asked` lists the targets. */
export async function httpProxy(port: number, { tls, login, refusesTunnels, forwards }: Rules = {}) {
  const asked: string[] = [];
  const lacksLogin = ({ headers }: any) => login && headers['proxy-authorization'] !== basic(...login);
  const proxy = await serve((request, response) => {
    if (lacksLogin(request) || !forwards) return void response.writeHead(lacksLogin(request) ? 407 : 403).end();
    const { host, pathname, search } = new URL(request.url!);
    asked.push(host);
    const { 'proxy-authorization': _login, ...headers } = request.headers;
    const options = { host: '127.0.0.1', port, path: pathname + search, method: request.method, headers };
    request.pipe(httpRequest(options, (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers))));
  }, tls);
  proxy.server.on('connect', (request, client) => {
    const refusal = lacksLogin(request) ? 407 : refusesTunnels;
    client.on('error', () => {}).write(`HTTP/1.1 ${refusal ?? 200} Status\r\n\r\n`);
    if (refusal) return void client.end();
    asked.push(request.url!);
    join(client, port);
  });
  return { ...proxy, asked };
}

/** Like `httpProxy`. A target that came as an address, and not as a name, is listed as "address". */
export async function socksProxy(port: number, login?: [string, string]) {
  const asked: string[] = [];
  async function greet(client: Socket) {
    const reply = async (...bytes: number[]) => (client.write(Buffer.from(bytes)), (await once(client, 'data'))[0]);
    const [hello] = await once(client, 'data');
    if (login && !hello.subarray(2).includes(2)) return void client.end(Buffer.from([5, 255]));
    let message: Buffer = await reply(5, login ? 2 : 0);
    if (login) {
      const expected = Buffer.from([1, ...login.flatMap((part) => [part.length, ...Buffer.from(part)])]);
      if (!message.equals(expected)) return void client.end(Buffer.from([1, 1]));
      message = await reply(1, 0);
    }
    asked.push(message[3] === 3 ? message.subarray(5, -2).toString() : 'address');
    client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    join(client, port);
  }
  const server = createServer((client) => void greet(client.on('error', () => {})).catch(() => {}));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { host: `127.0.0.1:${(server.address() as AddressInfo).port}`, asked };
}
