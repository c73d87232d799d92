type Release = { provides?: string[]; needsApis?: string[]; needs?: Record<string, string>; [edge: string]: any };

const api = (kind: string) => ({ group: 'example.com', version: 'v1', kind });

/** The documents of one package. The first channel is its default, and a version replaces the one before it. */
export function catalogPackage(name: string, channels: Record<string, Record<string, Release>>, host = '127.0.0.1') {
  const bundleName = (version?: string) => version && `${name}.v${version}`;
  const releases = Object.entries(Object.assign({}, ...Object.values(channels)) as Record<string, Release>);
  return [
    { schema: 'olm.package', name, defaultChannel: Object.keys(channels)[0] },
    ...Object.entries(channels).map(([channel, versions]) => ({
      schema: 'olm.channel',
      package: name,
      name: channel,
      entries: Object.entries(versions).map(([version, { skips, skipRange }], place, all) => ({
        name: bundleName(version),
        replaces: bundleName(all[place - 1]?.[0]),
        skips: skips?.map(bundleName),
        skipRange,
      })),
    })),
    ...releases.map(([version, { provides = [], needsApis = [], needs = {} }]) => ({
      schema: 'olm.bundle',
      package: name,
      name: bundleName(version),
      image: `${host}/bundles/${name}:${name}-${version.replace('+', '_')}`,
      properties: [
        { type: 'olm.package', value: { packageName: name, version } },
        ...provides.map((kind) => ({ type: 'olm.gvk', value: api(kind) })),
        ...needsApis.map((kind) => ({ type: 'olm.gvk.required', value: api(kind) })),
        ...Object.entries(needs).map(([packageName, versionRange]) => ({
          type: 'olm.package.required',
          value: { packageName, versionRange },
        })),
      ],
    })),
  ];
}
