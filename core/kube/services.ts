import { at } from '../json/json.ts';
import { anything, fields, listOf, mapping, number, text, withJson } from '../json/view.ts';
import { unique } from '../lists.ts';
import type { KubeObject } from './object.ts';
import { podSpecPath } from './pods.ts';
import { isSelectedByService } from './selectors.ts';
import { addressesOf } from './successor.ts';

/** `port` is as it was written, so that a value of the wrong type can be reported. */
export const serviceView = fields({
  spec: withJson({ selector: mapping, ports: listOf(withJson({ name: text, port: anything })) }),
});

/** Whether the Service leads to a Pod, or to the Pods that an object makes. */
export function isBehind(object: KubeObject, service: KubeObject): boolean {
  const path = object.metadata.namespace === service.metadata.namespace ? podSpecPath(object) : undefined;
  return (
    path !== undefined && isSelectedByService(at(object, ...path.slice(0, -1)), serviceView(service).spec.selector)
  );
}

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
