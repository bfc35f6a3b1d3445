package com.example.reactive

import dev.singleinstance.LockBusyException
import dev.singleinstance.LockLostException
import dev.singleinstance.LockManager
import dev.singleinstance.LockRequest
import io.r2dbc.spi.ConnectionFactory
import java.net.InetAddress
import java.net.ServerSocket
import java.net.URI
import java.net.http.HttpClient
import java.net.http.HttpRequest
import java.net.http.HttpResponse
import java.nio.file.Files
import java.time.Duration
import java.util.Optional
import java.util.concurrent.CopyOnWriteArrayList
import kotlinx.coroutines.CompletableDeferred
import kotlinx.coroutines.awaitCancellation
import kotlinx.coroutines.cancelAndJoin
import kotlinx.coroutines.delay
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.launch
import kotlinx.coroutines.reactor.awaitSingleOrNull
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.assertj.core.api.Assertions.assertThatThrownBy
import org.awaitility.Awaitility.await
import org.junit.jupiter.api.AfterAll
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.TestInstance
import org.junit.jupiter.api.Timeout
import org.springframework.boot.SpringApplication
import org.springframework.boot.SpringBootVersion
import org.springframework.r2dbc.core.DatabaseClient
import reactor.blockhound.BlockHound

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(30)
class ReactiveApplicationTest {
    /** The blocking calls that the starter made on an event loop, the application's or its own. */
    private val blocked = CopyOnWriteArrayList<String>()

    init {
        BlockHound.builder()
            .loadIntegrations()
            // The first reads /dev/urandom, and the second takes a lock for the moment in which it adds a thread.
            .allowBlockingCallsInside("java.util.UUID", "randomUUID")
            .allowBlockingCallsInside("java.util.concurrent.ThreadPoolExecutor", "addWorker")
            // Lettuce takes a lock for the moment in which it counts a writer, on every command of any caller.
            .allowBlockingCallsInside("io.lettuce.core.protocol.SharedLock", "incrementWriters")
            .blockingMethodCallback { method ->
                val stack = Throwable(method.toString()).stackTraceToString()
                if ("dev.singleinstance" in stack) blocked.add(stack)
            }
            .install()
    }

    private val redisPort = ServerSocket(0, 1, InetAddress.getLoopbackAddress()).use { it.localPort }
    private val redis = startRedis()
    private val app = SpringApplication.run(
        ReactiveApplication::class.java,
        "--server.address=127.0.0.1",
        "--server.port=0",
        "--spring.data.redis.host=127.0.0.1",
        "--spring.data.redis.port=$redisPort",
        "--management.endpoints.web.exposure.include=singleinstance,locks,singleinstanceui",
        "--management.endpoint.singleinstance.access=unrestricted",
    )
    private val http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build()
    private val coroutines = app.getBean(Coroutines::class.java)

    @AfterAll
    fun stop() {
        app.close()
        redis.destroyForcibly().waitFor()
    }

    @Test
    fun runsOnTheBootLineThatWasAskedFor() {
        assertThat(SpringBootVersion.getVersion()).isEqualTo(System.getProperty("boot.version"))
    }

    @Test
    fun waitingRequestsBlockNoEventLoop() {
        val rival = tryLock("order:1").orElseThrow()
        val waiting = listOf("mono", "flux", "stage", "suspend").flatMap { kind -> List(6) { get("/$kind/1") } }
        await().until { "\"waiters\":24" in get("/actuator/locks/order:1").join().body() }

        for (unrelated in listOf("/mono/2", "/stage/2", "/mono-job", "/stage-job")) {
            assertThat(get(unrelated).join().body()).isEqualTo("done")
        }
        assertThat(waiting).noneMatch { it.isDone }
        rival.close()

        assertThat(waiting.map { it.join().body() }).containsOnly("done")
        assertThat(blocked).isEmpty()

        tryLock("order:1").orElseThrow().use { get("/blocking/1").join() }
        assertThat(blocked).isNotEmpty()
    }

    @Test
    fun aSuspendJobGetsItsTicks() {
        await().until { coroutines.ticks.size >= 2 }

        assertThat(coroutines.ticks.toList()).doesNotHaveDuplicates().allMatch { it.nano == 0 }
    }

    @Test
    fun theDashboardNeedsNoSpringSecurity() {
        assertThat(get("/actuator/singleinstanceui").join().headers().firstValue("Location")).hasValue("./singleinstanceui/")
        assertThat(get("/actuator/singleinstanceui/").join().body()).containsIgnoringCase("<!doctype html>")
        assertThat(get("/actuator/singleinstanceui/config.json").join().body()).contains("../singleinstance").doesNotContain("csrf")
    }

    @Test
    fun anOperatorRunsASuspendJob() {
        val run = request("/actuator/singleinstance/report")
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString("""{"action":"run"}"""))

        assertThat(http.send(run.build(), HttpResponse.BodyHandlers.ofString()).statusCode()).isEqualTo(202)
        await().until { coroutines.reports.isNotEmpty() }
        assertThat(coroutines.reports.toList()).containsExactly(Optional.empty())
    }

    @Test
    fun theLockSpansSuspensionsAndNestedCallsReenter(): Unit = runBlocking {
        val inside = coroutines.locked("a") {
            delay(1)
            coroutines.locked("a") { lockContext().lease().name() } + " is free: " + isFree("a")
        }

        assertThat(inside).isEqualTo("a is free: false")
        assertThat(coroutines.stream("a").toList()).containsExactly("a")
        assertThat(coroutines.suspendingStream("a").toList()).containsExactly(0, 1)
        tryLock("a").orElseThrow().use {
            assertThat(runCatching { coroutines.locked("a") {} }.exceptionOrNull()).isInstanceOf(LockBusyException::class.java)
        }
    }

    @Test
    fun cancellingTheCoroutineReleases(): Unit = runBlocking {
        val entered = CompletableDeferred<Unit>()
        val holder = launch {
            coroutines.locked("b") {
                entered.complete(Unit)
                awaitCancellation()
            }
        }
        entered.await()

        holder.cancelAndJoin()

        await().until { isFree("b") }
    }

    @Test
    fun aLossCancelsTheFunctionAndRollsItsTransactionBack() {
        val sql = DatabaseClient.create(app.getBean(ConnectionFactory::class.java))
        sql.sql("create table entry (id int)").then().block()
        val insert = sql.sql("insert into entry values (1)").then()

        assertThatThrownBy {
            runBlocking {
                coroutines.brief {
                    insert.awaitSingleOrNull()
                    awaitCancellation()
                }
            }
        }.isInstanceOf(LockLostException::class.java)
        runBlocking { coroutines.brief { insert.awaitSingleOrNull() } }

        assertThat(sql.sql("select id from entry").fetch().all().count().block()).isEqualTo(1L)
    }

    private fun tryLock(name: String) = app.getBean(LockManager::class.java).tryAcquire(LockRequest.exclusive(name))

    private fun isFree(name: String) = tryLock(name).map { it.close() }.isPresent

    private fun request(path: String) = HttpRequest
        .newBuilder(URI("http://127.0.0.1:${app.environment.getProperty("local.server.port")}$path"))
        .timeout(Duration.ofSeconds(20))

    private fun get(path: String) = http.sendAsync(request(path).build(), HttpResponse.BodyHandlers.ofString())

    private fun startRedis(): Process {
        val log = Files.createTempFile("redis", ".log").toFile().apply { deleteOnExit() }
        val process = ProcessBuilder(System.getProperty("redis.server"), "--bind", "127.0.0.1", "--port", "$redisPort", "--save", "")
            .redirectErrorStream(true)
            .redirectOutput(log)
            .start()
        Runtime.getRuntime().addShutdownHook(Thread { process.destroyForcibly() })
        // An open port could be somebody else's; the log is this server's.
        await().until { "Ready to accept connections" in log.readText() }
        return process
    }
}
