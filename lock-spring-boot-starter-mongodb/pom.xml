<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.singleinstance</groupId>
    <artifactId>lock-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>lock-spring-boot-starter-mongodb</artifactId>
  <description>The one dependency that an application adds, to keep its locks in MongoDB</description>

  <properties>
    <module.name>dev.singleinstance.starter.mongodb</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.singleinstance</groupId>
      <artifactId>lock-spring-boot-autoconfigure</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-data-mongodb</artifactId>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.singleinstance</groupId>
      <artifactId>lock-store-contract</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-test</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <compileSourceRoots>
                <root>${project.basedir}/src/test/java</root>
                <root>${project.basedir}/../lock-spring-boot-autoconfigure/src/test/java</root>
                <root>${project.basedir}/../lock-core/src/fixtures/java</root>
              </compileSourceRoots>
              <testIncludes>
                <include>dev/singleinstance/mongodb/*.java</include>
                <include>dev/singleinstance/testing/ChildProcess.java</include>
                <include>dev/singleinstance/testing/MongoServers.java</include>
                <include>dev/singleinstance/testing/Ports.java</include>
                <include>dev/singleinstance/testing/ServerBuild.java</include>
              </testIncludes>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
