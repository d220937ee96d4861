// Reads and writes MCAP with the format's own library.
//   peer.js read FILE [START END]   prints what FILE holds, as JSON
//   peer.js write FILE              writes the file that the JSON on standard input describes
// Bytes are in base64, and times are strings.
const fs = require("node:fs");
const zstd = require("@foxglove/wasm-zstd");
const { McapIndexedReader, McapStreamReader, McapWriter, TempBuffer } = require("@mcap/core");
const lz4 = require("lz4js");

const base64 = (bytes) => Buffer.from(bytes).toString("base64");

const messageOf = (record) => ({
  channel: record.channelId,
  sequence: record.sequence,
  time: String(record.logTime),
  data: base64(record.data),
});

async function read(path, start, end) {
  const content = new Uint8Array(fs.readFileSync(path));
  const decompressHandlers = { zstd: (bytes, size) => zstd.decompress(bytes, Number(size)) };

  const stream = new McapStreamReader({ decompressHandlers, validateCrcs: true });
  stream.append(content);
  const streamed = [];
  let dataCrc;
  for (let record; (record = stream.nextRecord()); ) {
    if (record.type === "Message") streamed.push(messageOf(record));
    if (record.type === "DataEnd") dataCrc = record.dataSectionCrc;
  }
  if (!stream.done()) return { whole: false, streamed };

  const readable = new TempBuffer(content);
  const reader = await McapIndexedReader.Initialize({ readable, decompressHandlers });
  const range = start ? { startTime: BigInt(start), endTime: BigInt(end) } : {};
  const indexed = [];
  for await (const record of reader.readMessages({ ...range, validateCrcs: true })) {
    indexed.push(messageOf(record));
  }
  const channels = [...reader.channelsById.values()].map((channel) => {
    const schema = reader.schemasById.get(channel.schemaId);
    return {
      topic: channel.topic,
      encodings: [channel.messageEncoding, schema.encoding],
      type: schema.name,
      schema: base64(schema.data),
      count: Number(reader.statistics.channelMessageCounts.get(channel.id)),
    };
  });
  return {
    whole: true,
    streamed,
    indexed,
    channels,
    compressions: reader.chunkIndexes.map((index) => index.compression),
    dataCrc,
    dataEnd: Number(reader.dataEndOffset),
    summaryCrc: reader.footer.summaryCrc,
  };
}

async function write(path) {
  const { options, compression, channels, messages } = JSON.parse(fs.readFileSync(0, "utf8"));
  const compress = { zstd: zstd.compress, lz4: lz4.compress }[compression];
  const writable = new TempBuffer();
  const writer = new McapWriter({
    writable,
    ...options,
    compressChunk: compress && ((bytes) => ({ compression, compressedData: compress(bytes) })),
  });
  await writer.start({ profile: "", library: "peer.js" });
  const ids = [];
  for (const { topic, encoding, type, schema, metadata } of channels) {
    const data = Buffer.from(schema, "base64");
    ids.push(
      await writer.registerChannel({
        topic,
        schemaId: await writer.registerSchema({ name: type, encoding, data }),
        messageEncoding: encoding,
        metadata: new Map(Object.entries(metadata ?? {})),
      }),
    );
  }
  await writer.addMetadata({ name: "rig", metadata: new Map([["serial", "7"]]) });
  const attachment = { name: "note", mediaType: "text/plain", logTime: 0n, createTime: 0n };
  await writer.addAttachment({ ...attachment, data: Buffer.from("hello") });
  for (const { channel, time, data } of messages) {
    await writer.addMessage({
      channelId: ids[channel],
      sequence: 0,
      logTime: BigInt(time),
      publishTime: BigInt(time),
      data: Buffer.from(data, "base64"),
    });
  }
  await writer.end();
  fs.writeFileSync(path, writable.get());
  return {};
}

const [command, ...words] = process.argv.slice(2);
zstd.isLoaded
  .then(() => ({ read, write })[command](...words))
  .then((result) => console.log(JSON.stringify(result)));
