import type { IncomingMessage, ServerResponse } from 'node:http';
import { gzipSync } from 'node:zlib';
import { digestOf } from '../../io/digest.ts';
import type { KeyPair } from '../../scripts/cluster/certificates.ts';
import { serve, tarOf } from './sources.ts';

/** Returns something truthy if it has answered. */
type Interceptor = (request: IncomingMessage, response: ServerResponse) => unknown;

/** A registry that can misbehave on request, as no real one does. Every repository has the same content. */
export async function scriptedRegistry(tls?: KeyPair) {
  const blobs = new Map<string, Buffer>();
  const tags = new Map<string, string>();
  const script: { intercept?: Interceptor } = {};

  const server = await serve((request, response) => {
    if (script.intercept?.(request, response)) return;
    const url = new URL(request.url!, 'http://127.0.0.1');
    if (url.pathname.endsWith('/tags/list')) {
      const from = Number(url.searchParams.get('last'));
      if (from + 2 < tags.size) response.setHeader('link', `<${url.pathname}?last=${from + 2}>; rel="next"`);
      return response.end(JSON.stringify({ tags: [...tags.keys()].slice(from, from + 2) }));
    }
    const name = url.pathname.split('/').at(-1)!;
    const digest = tags.get(name) ?? name;
    if (!blobs.has(digest)) return response.writeHead(404).end('{"errors":[{"message":"manifest unknown"}]}');
    return response.writeHead(200, { 'docker-content-digest': digest }).end(blobs.get(digest));
  }, tls);

  function put(content: Buffer | object, extra: object = {}) {
    const bytes = Buffer.isBuffer(content) ? content : Buffer.from(JSON.stringify({ schemaVersion: 2, ...content }));
    blobs.set(digestOf(bytes), bytes);
    return {
      mediaType: 'application/vnd.oci.image.layer.v1.tar',
      digest: digestOf(bytes),
      size: bytes.length,
      ...extra,
    };
  }

  function tag(name: string, manifest: object) {
    tags.set(name, put(manifest).digest);
    return tags.get(name)!;
  }

  async function push(name: string, files: Record<string, string>) {
    const layer = put(gzipSync(await tarOf(files)));
    return { image: `${server.host}/team/db:${name}`, digest: tag(name, { layers: [layer] }), layer: layer.digest };
  }

  return { ...server, blobs, script, put, tag, push };
}
