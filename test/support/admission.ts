import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { issueCertificate } from '../../scripts/cluster/certificates.ts';
import type { TestCluster } from './cluster.ts';
import { WEBHOOKS } from './site.ts';
import { serve } from './sources.ts';

/**
 * A validating webhook for the rest of the test, which holds each update of a resource until `onUpdate` has ended, and
 * refuses it, with `code`, if that gives a text. `probe` is the path of such a resource.
 */
export async function holdUpdates(
  cluster: TestCluster,
  probe: string,
  onUpdate: (object: any, request: any) => Promise<string | void> | string | void,
  onDryRun?: (object: any) => string,
  code?: number,
) {
  const keyPair = await issueCertificate({ hosts: ['127.0.0.1'] });
  async function answer(incoming: IncomingMessage, reply: ServerResponse) {
    const { request, ...review } = (await json(incoming)) as any;
    const message = request.dryRun ? onDryRun?.(request.object) : await onUpdate(request.object, request);
    const response = { uid: request.uid, allowed: !message, status: { message, code } };
    reply.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response }));
  }
  const { url, port, requests } = await serve((incoming, reply) => void answer(incoming, reply), keyPair);
  const parts = probe.split('/');
  const name = `hold-${port}.example.com`;
  const rule = {
    apiGroups: [parts[1] === 'api' ? '' : parts[2]],
    apiVersions: ['*'],
    operations: ['UPDATE'],
    resources: [parts.at(-2)],
  };
  const webhook = { name, admissionReviewVersions: ['v1'], sideEffects: 'NoneOnDryRun', timeoutSeconds: 30 };
  await cluster.request('POST', WEBHOOKS, {
    metadata: { name },
    webhooks: [{ ...webhook, clientConfig: { url, caBundle: btoa(keyPair.cert) }, rules: [rule] }],
  });
  onTestFinished(async () => {
    await cluster.request('DELETE', `${WEBHOOKS}/${name}`);
  });
  await expect
    .poll(() => cluster.request('PATCH', `${probe}?dryRun=All`, {}).then(() => requests.length))
    .toBeGreaterThan(0);
}
