import { at, type Json } from '../json/json.ts';
import { anything, fields, listOf, mapping, number, text, withJson } from '../json/view.ts';
import { groupBy, unique } from '../lists.ts';
import type { KubeObject } from './object.ts';
import { podOrTemplateOf } from './pods.ts';
import { isSelectedByService, labelPairsOf } from './selectors.ts';
import { addressesOf } from './successor.ts';

/** `port` is as it was written, so that a value of the wrong type can be reported. */
export const serviceView = fields({
  spec: withJson({ selector: mapping, ports: listOf(withJson({ name: text, port: anything })) }),
});

/** Whether the Service leads to a Pod, or to the Pods that an object makes. */
export function isBehind(object: KubeObject, service: KubeObject): boolean {
  const pod = object.metadata.namespace === service.metadata.namespace ? podOrTemplateOf(object) : undefined;
  return pod !== undefined && isSelectedByService(pod, serviceView(service).spec.selector);
}

/** Gives a way to find the items behind a Service, which looks only at those with the rarest label of its selector. */
export function finderBehind<T extends { readonly object: KubeObject }>(
  items: readonly T[],
): (service: KubeObject) => T[] {
  const keysOf = ({ metadata }: KubeObject, labels: Json | undefined): string[] =>
    labelPairsOf(labels).map((pair) => `${metadata.namespace} ${pair}`);
  const labelled = items.flatMap((item) => {
    const labels = at(podOrTemplateOf(item.object), 'metadata', 'labels');
    return unique(keysOf(item.object, labels)).map((key) => ({ key, item }));
  });
  const byLabel = groupBy(labelled, ({ key }) => key);
  return (service) => {
    const candidates = keysOf(service, serviceView(service).spec.selector).map((key) => byLabel.get(key) ?? []);
    const [fewest = []] = candidates.toSorted((a, b) => a.length - b.length);
    return fewest.map(({ item }) => item).filter(({ object }) => isBehind(object, service));
  };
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
