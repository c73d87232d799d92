import { withValue, type JsonObject } from '../../core/json/json.ts';
import { SECRET } from '../../core/kube/kinds.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { allContainers, mapContainers, podOf, type ContainerView } from '../../core/kube/pods.ts';
import { mappings, text, texts } from '../../core/json/view.ts';
import { secretIssuedFor } from '../../core/kube/certificates.ts';

/** Where controller-runtime looks for a webhook's certificate. */
export const WEBHOOK_CERT_DIR = '/tmp/k8s-webhook-server/serving-certs';
/** The flags with which kubebuilder projects name the folder and its files. */
export const WEBHOOK_CERT_FLAG = /^--?webhook-cert-(path|dir|name|key)(?:=(.*))?$/;

export type SecretMount = {
  readonly volume: string;
  readonly secret: string;
  readonly optional: boolean;
  /** What the Secret is for, where its path or names leave no doubt. */
  readonly purpose?: 'webhook' | 'metrics';
};

export const mountPathOf = ({ mountPath = '' }: ContainerView['volumeMounts'][number]): string =>
  mountPath.replace(/\/+$/, '');

/** The folder in which a container looks for its webhook certificate. */
export function webhookCertDir({ command, args }: ContainerView): string {
  const words = texts([...command, ...args]);
  const named = words.flatMap((word, index) => {
    const [, option, value = words[index + 1]] = WEBHOOK_CERT_FLAG.exec(word) ?? [];
    return (option === 'path' || option === 'dir') && value?.startsWith('/') ? [value.replace(/\/+$/, '')] : [];
  });
  return named.at(-1) ?? WEBHOOK_CERT_DIR;
}

export function secretMounts(workload: KubeObject): SecretMount[] {
  const pod = podOf(workload);
  return pod.volumes.flatMap(({ name: volume, secret: source }): SecretMount[] => {
    const secret = source?.secretName;
    if (!volume || !secret) return [];
    const isAtCertDir = allContainers(pod).some((container) =>
      container.volumeMounts.some((mount) => mount.name === volume && mountPathOf(mount) === webhookCertDir(container)),
    );
    const isCertificateFor = (word: string): boolean =>
      [volume, secret].some(
        (name) =>
          name.includes(word) && /(^|-)(certs?|certificates?|tls)$/.test(name) && !/(^|-)(client|ca)-/.test(name),
      );
    const purpose = isAtCertDir ? 'webhook' : (['metrics', 'webhook'] as const).find(isCertificateFor);
    return [{ volume, secret, optional: source.optional === true, purpose }];
  });
}

/** The Secret that an object is, or has someone make in its namespace. */
export function secretMadeBy(object: KubeObject): string | undefined {
  return isKind(object, SECRET) ? object.metadata.name : secretIssuedFor(object);
}

/** Removes the items of a list that `isUnwanted`, and the list with its last item. */
function withoutItems(holder: JsonObject, list: string, isUnwanted: (item: JsonObject) => boolean): JsonObject {
  const items = mappings(holder[list]);
  const kept = items.filter((item) => !isUnwanted(item));
  return kept.length === items.length ? holder : withValue(holder, [list], kept.length > 0 ? kept : undefined);
}

export function withoutVolumes(pod: JsonObject, names: readonly string[]): JsonObject {
  const isNamed = (item: JsonObject): boolean => names.includes(text(item['name']) ?? '');
  return mapContainers(withoutItems(pod, 'volumes', isNamed), (container) =>
    withoutItems(container, 'volumeMounts', isNamed),
  );
}
