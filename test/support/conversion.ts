import type { IncomingMessage, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { issueCertificate } from '../../scripts/cluster/certificates.ts';
import { serve } from './sources.ts';

/** Starts a conversion webhook, and gives the `spec.conversion` of a CRD that uses it. */
export async function convertWith(specIn: (spec: any, apiVersion: string) => object) {
  const keyPair = await issueCertificate({ hosts: ['127.0.0.1'] });
  async function answer(incoming: IncomingMessage, reply: ServerResponse) {
    const { request, ...review } = (await json(incoming)) as any;
    const { uid, objects, desiredAPIVersion: apiVersion } = request;
    const convertedObjects = objects.map((it: any) => ({ ...it, apiVersion, spec: specIn(it.spec ?? {}, apiVersion) }));
    const response = { uid, result: { status: 'Success' }, convertedObjects };
    reply.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response }));
  }
  const { url } = await serve((incoming, reply) => void answer(incoming, reply), keyPair);
  const clientConfig = { url, caBundle: btoa(keyPair.cert) };
  return { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } };
}
