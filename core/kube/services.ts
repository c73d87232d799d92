import { anything, fields, listOf, mapping, number, text, withJson } from '../json/view.ts';
import { unique } from '../lists.ts';
import type { KubeObject } from './object.ts';
import { addressesOf } from './successor.ts';

/** `port` is as it was written, so that a value of the wrong type can be reported. */
export const serviceView = fields({
  spec: withJson({ selector: mapping, ports: listOf(withJson({ name: text, port: anything })) }),
});

/** The node ports and cluster IPs that a Service has or asks for, each in words. */
export function allocationsOf(service: KubeObject | undefined): string[] {
  const { json, ports } = serviceView(service).spec;
  const numbers = [json['healthCheckNodePort'], ...ports.map((port) => port.json['nodePort'])].map(number);
  const addresses = service ? addressesOf(service) : [];
  return [
    ...unique(numbers).flatMap((port) => (port ? `node port ${port}` : [])),
    ...addresses.map(({ name }) => `cluster IP ${name}`),
  ];
}
