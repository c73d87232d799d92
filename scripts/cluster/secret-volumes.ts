import { posix } from 'node:path';
import { text } from '../../core/json/view.ts';
import type { KubeObject } from '../../core/kube/object.ts';
import { allContainers, podSpecView, secretsUsedBy, type PodSpecView } from '../../core/kube/pods.ts';
import { secretValue, secretView } from '../../core/kube/secrets.ts';

/** Finds a Secret in the Pod's namespace. */
export type Secrets = (name: string) => KubeObject | undefined;
/** By their paths in the containers. */
export type Files = ReadonlyMap<string, string>;

type Volume = PodSpecView['volumes'][number];

/** A kubelet sets up only these, so no other can keep a Pod from starting. */
function mountedVolumes(pod: KubeObject): Volume[] {
  const spec = podSpecView(pod['spec']);
  const mounted = allContainers(spec).flatMap(({ volumeMounts }) => volumeMounts.map(({ name }) => name));
  return spec.volumes.filter(({ name }) => mounted.includes(name));
}

function faultOf({ json, secret }: Volume, secrets: Secrets): string | undefined {
  const missing = secretsUsedBy({ volumes: [json] }).find(({ name, optional }) => !optional && !secrets(name));
  if (missing) return `secret "${missing.name}" not found`;
  if (!secret || secret.optional) return undefined;
  const { data } = secretView(secrets(secret.secretName ?? ''));
  const absent = secret.items.map(({ key }) => text(key) ?? '').find((key) => !(key in data));
  return absent && `references non-existent secret key: ${absent}`;
}

export function failedMountOf(pod: KubeObject, secrets: Secrets): string | undefined {
  return mountedVolumes(pod).flatMap((volume) => {
    const fault = faultOf(volume, secrets);
    return fault ? `MountVolume.SetUp failed for volume "${volume.name}" : ${fault}` : [];
  })[0];
}

function filesIn(volume: Volume | undefined, secrets: Secrets): [string, string][] {
  const secret = secrets(volume?.secret?.secretName ?? '');
  const keys = Object.keys(secretView(secret).data);
  const items = volume?.secret?.items ?? [];
  return (items.length > 0 ? items : keys.map((key) => ({ key, path: key })))
    .filter(({ key }) => keys.includes(text(key) ?? ''))
    .map(({ key, path }) => [text(path) ?? '', secretValue(secret, text(key) ?? '').toString()]);
}

/** What the Pod's `secret` volumes hold now. A file that is mounted by `subPath` keeps what it had `before`. */
export function mountedFiles(pod: KubeObject, secrets: Secrets, before: Files = new Map()): Files {
  const spec = podSpecView(pod['spec']);
  const files = spec.containers
    .flatMap(({ volumeMounts }) => volumeMounts)
    .flatMap(({ name, mountPath = '', json: { subPath } }) =>
      filesIn(
        spec.volumes.find((volume) => volume.name === name),
        secrets,
      ).flatMap(([path, content]): [string, string][] => {
        if (!subPath) return [[posix.join(mountPath, path), content]];
        return subPath === path ? [[mountPath, before.get(mountPath) ?? content]] : [];
      }),
    );
  // The files of a Secret that has gone stay as they were.
  return new Map([...before, ...files]);
}
