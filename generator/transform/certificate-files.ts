/** Which files a Pod reads from a certificate's volume, as far as its manifest tells. */
import { withValue, type JsonObject } from '../../core/json/json.ts';
import { text, texts } from '../../core/json/view.ts';
import { secretIssuedFor } from '../../core/kube/certificates.ts';
import { SERVICE } from '../../core/kube/kinds.ts';
import { isKind, type KubeObject } from '../../core/kube/object.ts';
import { allContainers, mapPodSpec, podOf, podSpecView, type ContainerView } from '../../core/kube/pods.ts';
import type { Problem } from '../../core/problems.ts';
import { describeObject, type Transform } from '../model/manifest.ts';
import { mountPathOf, secretMounts, type SecretMount } from './mounts.ts';

const [CERT, KEY, CA] = ['tls.crt', 'tls.key', 'ca.crt'];
const ISSUED = [CERT, KEY, CA];
/** The folders in which controller-runtime, and aggregated API servers under OLM, look. */
const KNOWN_FOLDER = /^\/tmp\/k8s-(webhook|metrics)-server\/|^\/apiserver\.local\.config\/certificates$/;
/** Such as `--webhook-cert-name` and `--tls-key-file`, when they are given a name without a folder. */
const FILE_OPTION = /(cert|tls|key).*[-_](name|key|file|filename)$/i;
const OTHER_FORMAT = /\.(jks|p12|pfx|der|keystore|truststore)$|passw|combined/i;

/** A file in the volume, and the flag or variable that names it. */
type Mention = { readonly path: string; readonly option: string };
type Item = { readonly key: string; readonly path: string };

export type CertificateFiles =
  /** `items` is given where the volume has to rename the keys. */
  | { readonly are: 'known'; readonly items?: readonly JsonObject[] }
  | { readonly are: 'unnamed' }
  | { readonly are: 'unclear'; readonly paths: readonly string[] };

/** Flags and variables with their values. A command may be a shell's one line, and may refer to the variables. */
function optionsOf({ command, args, env }: ContainerView): (readonly [string, string])[] {
  const expanded = (word: string): string =>
    word.replaceAll(/\$[({]?(\w+)[)}]?/g, (all, name) => env.findLast((it) => it.name === name)?.value ?? all);
  const words = texts([...command, ...args]).flatMap((word) => expanded(word).replaceAll(/["']/g, '').split(/\s+/));
  const flags = words.map((word, place): [string, string] => {
    const [, option, value = ''] = /^([^=]+)=(.*)$/.exec(word) ?? [];
    const before = words[place - 1] ?? '';
    return option ? [option, value] : [/^-[^=]*$/.test(before) ? before : '', word];
  });
  return [...flags, ...env.map(({ name = '', value = '' }) => [name, expanded(value)] as const)];
}

const purposeOf = (option: string): string | undefined => /metrics|webhook/i.exec(option)?.[0].toLowerCase();

function mentionsIn(container: ContainerView, folder: string): Mention[] {
  const options = optionsOf(container);
  const naming = options.filter(([, value]) => value.replace(/\/+$/, '') === folder).map(([option]) => option);
  const purposes = [...naming, ...(KNOWN_FOLDER.test(folder) ? [folder] : [])].map(purposeOf);
  return options.flatMap(([option, value]) => {
    const inside = value.split(',').filter((part) => part.startsWith(`${folder}/`) && !part.endsWith('/'));
    if (inside.length > 0) return inside.map((part) => ({ path: part.slice(folder.length + 1), option }));
    const isBareName =
      FILE_OPTION.test(option) &&
      !/secret|service|ca-name|common|server-?name/i.test(option) &&
      /^[\w-]+\.(crt|cert|key|pem)$|^(cert|key)$/.test(value);
    return isBareName && purposes.includes(purposeOf(option)) ? { path: value, option } : [];
  });
}

function keyNamedBy(name: string): string | undefined {
  const words = name
    .replaceAll(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .split(/[^a-z]+/);
  const has = (pattern: RegExp): boolean => words.some((word) => pattern.test(word));
  const [isCa, isKey] = [has(/^(root)?ca(cert|file|bundle)?$/), has(/key(file)?$/)];
  if (isKey) return isCa ? undefined : KEY;
  if (isCa) return CA;
  return has(/^(crt|cer|(tls)?cert(ificate|file)?)$/) ? CERT : undefined;
}

function keyFor({ path, option }: Mention): string | undefined {
  if (ISSUED.includes(path)) return path;
  return OTHER_FORMAT.test(path) ? undefined : (keyNamedBy(path) ?? keyNamedBy(option));
}

function withKeys(mentions: readonly Mention[], toItems: (items: Item[]) => JsonObject[]): CertificateFiles {
  const items = mentions.map((mention) => ({ key: keyFor(mention) ?? '', path: mention.path }));
  const renamed = items.filter(({ key, path }) => key !== path);
  if (renamed.length === 0) return { are: 'known' };
  const has = (wanted: string): boolean => items.some(({ key }) => key === wanted);
  // A certificate alone may be a file that has to hold its key too.
  const isWhole = renamed.every(({ key }) => key === CA) || (has(CERT) && has(KEY));
  if (!has('') && isWhole) return { are: 'known', items: toItems(items) };
  return { are: 'unclear', paths: renamed.map(({ path }) => path) };
}

/** The paths at which a container is told to read the CA from this volume. */
function caFilesRead(workload: KubeObject, volume: string): string[] {
  return allContainers(podOf(workload)).flatMap((container) =>
    container.volumeMounts
      .filter(({ name }) => name === volume)
      .flatMap((mount) => mentionsIn(container, mountPathOf(mount)))
      .flatMap((mention) => (keyFor(mention) === CA ? mention.path : [])),
  );
}

export function certificateFiles(workload: KubeObject, volume: string): CertificateFiles {
  const pod = podOf(workload);
  const listed = pod.volumes.find(({ name }) => name === volume)?.secret?.items ?? [];
  if (listed.length > 0) {
    const mentions = listed.map(({ key, path }) => ({ path: text(key) ?? '', option: text(path) ?? '' }));
    return withKeys(mentions, (items) => listed.map((item, place) => ({ ...item, key: items[place]?.key })));
  }
  const mounts = allContainers(pod).flatMap((container) =>
    container.volumeMounts
      .filter(({ name }) => name === volume)
      .map((mount) => ({ container, mount, folder: mountPathOf(mount) })),
  );
  const mentions = mounts.flatMap(({ container, mount, folder }) => {
    const path = text(mount.json['subPath']);
    return path ? { path, option: folder.replace(/.*\//, '') } : mentionsIn(container, folder);
  });
  const isFolderNamed = mounts.some(
    ({ container, folder }) =>
      KNOWN_FOLDER.test(folder) || optionsOf(container).some(([, value]) => value.startsWith(folder)),
  );
  if (mentions.length === 0 && mounts.length > 0 && !isFolderNamed) return { are: 'unnamed' };
  // A volume with items holds no other file, and the Pod may read the usual names as well.
  const usual = [CERT, KEY].map((key) => ({ key, path: key }));
  return withKeys(mentions, (items) => [...new Map([...usual, ...items].map((item) => [item.path, item])).values()]);
}

/** Has each volume of these Secrets give the issued keys under the names that the Pod reads. */
export function withCertificateFiles(workload: KubeObject, secrets: readonly string[]): KubeObject {
  return mapPodSpec(workload, (pod) => {
    const volumes = podSpecView(pod).volumes.map(({ name = '', secret, json }) => {
      const files = secrets.includes(secret?.secretName ?? '') ? certificateFiles(workload, name) : undefined;
      return files?.are === 'known' && files.items ? withValue(json, ['secret', 'items'], [...files.items]) : json;
    });
    return volumes.length > 0 ? { ...pod, volumes } : pod;
  });
}

function doubtAbout(workload: KubeObject, mount: SecretMount, request: KubeObject): Problem | undefined {
  const { volume, secret, purpose } = mount;
  const [caFile] = isKind(request, SERVICE) ? caFilesRead(workload, volume) : [];
  if (caFile) {
    const message = `${describeObject(workload)} reads ${caFile} from the Secret ${secret}, where OpenShift's service CA puts no CA`;
    return {
      message,
      remedy: 'Have it read the ConfigMap openshift-service-ca.crt, or use the provider cert-manager.',
    };
  }
  if (!purpose || certificateFiles(workload, volume).are !== 'unnamed') return undefined;
  return {
    message: `${describeObject(workload)} does not say which files it reads from the Secret ${secret}, which gets ${CERT} and ${KEY}`,
    remedy: `Patch "items" into its volume ${volume}, with those keys and the names that it reads as their paths.`,
  };
}

/** Such a Pod may well work, and without a certificate it would not start at all. OLM gives a bundle no other files. */
export const warnOfDoubtfulFiles: Transform = (manifests, { format, warn }) => {
  const added = manifests.flatMap(({ object, isAddedRequest }) => (isAddedRequest ? [object] : []));
  for (const { object, origin } of format === 'bundle' ? [] : manifests) {
    for (const mount of secretMounts(object)) {
      const request = added.find((it) => secretIssuedFor(it) === mount.secret);
      const doubt = request && doubtAbout(object, mount, request);
      if (doubt) warn({ ...origin, ...doubt });
    }
  }
  return manifests;
};
